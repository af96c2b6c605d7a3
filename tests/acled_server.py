"""ACLED's API, as its maker's client and saved replies show it."""

import json
from urllib.parse import parse_qsl, urlsplit

USERNAME, PASSWORD = "analyst@example.org", "c0rrect h&rse"
COUNTRIES = {706: "Somalia", 404: "Kenya", 562: "Niger", 566: "Nigeria"}


def acled_row(name, day, timestamp, iso=706, fatalities=1):
    return {
        "event_id_cnty": name,
        "event_date": day,
        "time_precision": "1",
        "event_type": "Battles",
        "actor1": "Group A",
        "iso": iso,
        "country": COUNTRIES[iso],
        "latitude": "2.1000",
        "longitude": "45.3000",
        "geo_precision": 1,
        "notes": 'One line,\n"and" another',
        "fatalities": fatalities,
        "tags": None,
        "timestamp": timestamp,
    }


class Acled:
    """`sent` counts the events sent in pages. A token lasts for `token_life` requests."""

    def __init__(self):
        self.rows, self.deleted, self.restrictions = {}, [], {}
        self.page_size, self.token_life = 2, 10**9
        self.n_logins = self.n_uses = self.n_sent = 0
        self.edit_page = lambda page: page

    @property
    def token(self):
        return f"secret-token-{self.n_logins}"

    def put(self, *rows):
        self.rows |= {row["event_id_cnty"]: row for row in rows}

    def delete(self, name, timestamp):
        del self.rows[name]
        self.deleted.append({"event_id_cnty": name, "deleted_timestamp": timestamp})

    def log_in(self, handler):
        form = dict(parse_qsl(handler.rfile.read(int(handler.headers["Content-Length"])).decode()))
        wanted = {"grant_type": "password", "client_id": "acled", "username": USERNAME, "password": PASSWORD}
        if not wanted.items() <= form.items():
            said = f"No account {form['username']} with {form['password']}"
            return handler.reply(400, json.dumps({"message": said}).encode())
        self.n_logins, self.n_uses = self.n_logins + 1, 0
        handler.reply(200, json.dumps({"access_token": self.token, "expires_in": 86400}).encode())

    def read(self, handler):
        self.n_uses += 1
        if handler.headers["Authorization"] != f"Bearer {self.token}" or self.n_uses > self.token_life:
            return handler.reply(401)
        _, _, path, query, _ = urlsplit(handler.path)
        query = dict(parse_qsl(query))
        if "deleted" in path:
            rows = [
                row for row in self.deleted if row["deleted_timestamp"] >= int(query["deleted_timestamp"])
            ]
            return handler.reply(200, json.dumps({"success": True, "data": rows}).encode())
        page = {"success": True, "data_query_restrictions": self.restrictions, **self.page(query)}
        handler.reply(200, json.dumps(self.edit_page(page) if "cursor" in query else page).encode())

    def page(self, query):
        first, last = query.get("event_date", "0|9").split("|")
        last = min(last, self.restrictions.get("date_recency", {}).get("date", "9"))
        rows = [
            row
            for row in self.rows.values()
            if first <= row["event_date"] <= last and row["timestamp"] >= int(query.get("timestamp", 0))
            if str(row["iso"]) == query.get("iso", str(row["iso"]))
        ]
        start = int(query.get("cursor", 0))
        end = start + min(self.page_size, int(query["limit"]))
        self.n_sent += len(rows[start:end]) if "cursor" in query else 0
        return {
            "data": rows[start:end],
            "total_count": len(rows),
            "next_cursor": end if end < len(rows) else None,
        }
