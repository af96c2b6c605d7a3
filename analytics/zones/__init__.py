"""Conflict zones: a one-class support vector machine per group of events, after Kikuta's Wzone."""
