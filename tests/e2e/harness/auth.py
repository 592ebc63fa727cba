"""Ways to log in. `intercept` answers a request that may not pass; `declaration` is the connector's side."""

import base64
from dataclasses import dataclass, field

from harness.http import Reply

TOKEN = "{settings.token}"


def unless(admitted):
    return None if admitted else Reply(401, {"message": "not logged in"})


def basic(username, password):
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


class Bearer:
    def declaration(self, _api):
        return {"type": "bearer", "token": TOKEN}

    def intercept(self, api, request):
        return unless(request.headers["Authorization"] == f"Bearer {api.secret}")


class Basic:
    def declaration(self, _api):
        return {"type": "basic", "username": "sync", "password": TOKEN}

    def intercept(self, api, request):
        return unless(request.headers["Authorization"] == basic("sync", api.secret))


class KeyInHeader:
    def declaration(self, _api):
        return {"type": "api_key", "header": "X-Api-Key", "value": TOKEN}

    def intercept(self, api, request):
        return unless(request.headers["X-Api-Key"] == api.secret)


class KeyInQuery:
    def declaration(self, _api):
        return {"type": "api_key", "query": "api_key", "value": TOKEN}

    def intercept(self, api, request):
        return unless(request.query.get("api_key") == api.secret)


@dataclass
class OAuth:
    """POST /token grants client credentials or, if `rotating`, swaps a single-use refresh token for a new pair.

    Every token holds the planted secret, so the search for that finds them too.
    """

    rotating: bool = False
    expires_in: int = 3600
    granted: int = 0
    valid: set = field(default_factory=set)  # access tokens; clear it to expire them

    def declaration(self, api):
        declaration = {"type": "oauth2", "token_url": f"{api.url}/token", "client_id": "sync", "client_secret": TOKEN}
        return declaration | ({"refresh_token": f"refresh-0-{TOKEN}"} if self.rotating else {})

    def intercept(self, api, request):
        if request.path == "/token":
            return self._grant(api, request, request.json)
        return unless(request.headers.get("Authorization", "").removeprefix("Bearer ") in self.valid)

    def _grant(self, api, request, form):
        if form.get("client_secret") != api.secret and request.headers["Authorization"] != basic("sync", api.secret):
            return Reply(401, {"error": "invalid_client"})
        if self.rotating and form.get("refresh_token") != f"refresh-{self.granted}-{api.secret}":
            return Reply(400, {"error": "invalid_grant"})
        self.granted += 1
        access = f"access-{self.granted}-{api.secret}"
        self.valid.add(access)
        refresh = {"refresh_token": f"refresh-{self.granted}-{api.secret}"} if self.rotating else {}
        return Reply(200, {"access_token": access, "token_type": "Bearer", "expires_in": self.expires_in} | refresh)
