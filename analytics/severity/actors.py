"""Coarse groups of SCAD's actors and targets, which are free text."""

import numpy as np
import pandas as pd

# The first match wins, so "government workers" are workers and "anti-government protesters" the opposition.
GROUPS = {
    "armed group": r"rebel|militia|militant|guerr?illa|insurgen|separatist|boko haram|shab|sheb|qae?i?da|islamic state"
    r"|liberation|resistance army|paramilitar|terroris",
    "criminal": r"gang|cartel|drug|bandit|pirate|kidnapper|prison|inmate|smuggler|rustler",
    "unidentified": r"unknown|unidentified|gunm[ae]n|attacker|assailant|armed m[ae]n|bomber",
    "student": r"student|universit|pupil|school",
    "worker": r"worker|union|teacher|doctor|nurse|employee|servant|driver|miner|staff|farmer|trader|journalist",
    "political": r"opposition|supporter|party|parties|activist|dissident|opponent|anti-|pro-",
    "security force": r"police|soldier|army|military|troop|security|forces|guard|gendarm|peacekeeper",
    "government": r"government|president|minist|parliament|mayor|governor|official|authorit|court",
    "religious or ethnic": r"muslim|christian|islam|church|mosque|\bsect\b|ethnic|trib|clan|herd|indigenous|faction",
    "civilian": r"citizen|civilian|protest|demonstrator|resident|villag|youth|wom[ae]n|\bmob|crowd|refugee|people",
}


def actor_group(names: pd.Series[str]) -> pd.Series[str]:
    text = names.fillna("unknown").astype(str).str.lower()
    matches = [text.str.contains(pattern) for pattern in GROUPS.values()]
    return pd.Series(np.select(matches, list(GROUPS), "other"), names.index)
