"""Paging styles. Each cuts a page from the rows, and has the `paginate` declaration that reads it."""

from dataclasses import dataclass
from urllib.parse import urlencode

from harness.http import Reply


@dataclass
class Paging:
    size: int = 100  # the most that a page holds, whatever was asked for

    def limit(self, request):
        return min(self.size, int(request.query.get("limit", self.size)))

    def after(self, request, rows):
        """The rows that follow the id in `after`, and the id to go on from."""
        after = request.query.get("after", "")
        rest = [row for row in rows if id_order(row["id"]) > id_order(after)]
        page = rest[: self.limit(request)]
        return page, str(page[-1]["id"]) if len(rest) > len(page) else None


def id_order(record_id):
    return len(str(record_id)), str(record_id)


class Cursor(Paging):
    def declaration(self):
        return {"type": "cursor", "next": "paging.next", "param": "after"}

    def page(self, request, rows):
        page, token = self.after(request, rows)
        return Reply(200, {"results": page, "paging": {"next": token, "has_more": token is not None}})


class Keyset(Paging):
    def declaration(self):
        return {"type": "keyset", "next": "id", "param": "after"}

    def page(self, request, rows):
        return Reply(200, {"results": self.after(request, rows)[0]})


class Link(Paging):
    def declaration(self):
        return {"type": "link"}

    def page(self, request, rows):
        page, token = self.after(request, rows)
        url = f"http://{request.headers['Host']}{request.path}?{urlencode(request.query | {'after': token})}"
        return Reply(200, {"results": page}, {"Link": f'<{url}>; rel="next"'} if token else {})


class Offset(Paging):
    def declaration(self):
        return {"type": "offset", "param": "offset", "size_param": "limit", "size": self.size}

    def start(self, request):
        return int(request.query.get("offset", 0))

    def page(self, request, rows):
        page = rows[self.start(request) :][: self.limit(request)]
        return Reply(200, {"results": page, "total": len(rows)}, {"X-Total-Count": len(rows)})


class Page(Offset):
    def declaration(self):
        return super().declaration() | {"type": "page", "param": "page"}

    def start(self, request):
        return (int(request.query.get("page", 1)) - 1) * self.limit(request)
