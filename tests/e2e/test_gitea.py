"""Issues go from one repository of a real Gitea to another."""

import itertools
from contextlib import closing
from pathlib import Path

import pytest

from harness.gitea import Gitea
from harness.program import eventually

pytestmark = pytest.mark.slow
CONNECTOR = Path(__file__).parent / "connectors/gitea"


@pytest.fixture(scope="module")
def gitea():
    with closing(Gitea()) as server:
        yield server


class Repository:
    def __init__(self, gitea, workspace, system):
        self.gitea = gitea
        self.path = "/repos/" + gitea.call("POST", "/user/repos", {"name": f"{workspace.name}-{system}"})["full_name"]
        url = f"http://127.0.0.1:{gitea.port}/api/v1{self.path}"
        settings = {"url": url, "token": "${GITEA_TOKEN}", "webhook_secret": "${PLANTED_SECRET}"}
        workspace.config["systems"][system] = {"connector": str(CONNECTOR), "settings": settings}

    def call(self, method, path, **body):
        return self.gitea.call(method, self.path + path, body or None)

    def bodies(self):
        """Each issue's title and body."""
        pages = (self.call("GET", f"/issues?state=all&limit=50&page={page}") for page in itertools.count(1))
        issues = [issue for page in itertools.takewhile(bool, pages) for issue in page]
        return sorted((issue["title"], issue["body"]) for issue in issues)


@pytest.fixture
def repositories(gitea, workspace):
    workspace.plant("GITEA_TOKEN", gitea.token)
    write = workspace.mapping("title", "body")
    workspace.flow("issues", "ours.issue", "theirs.issue", {"every": "1h"}, write, match=["title"], deletes="propagate")
    return Repository(gitea, workspace, "ours"), Repository(gitea, workspace, "theirs")


def test_by_polling(workspace, repositories):
    ours, theirs = repositories
    for number in range(1, 61):
        ours.call("POST", "/issues", title=f"Issue {number}", body=f'Línea {number}\n\n"quoted" \\ 🙂')
    theirs.call("POST", "/issues", title="Issue 7", body="was here first")

    assert workspace.sync() == {"inserted": 59, "updated": 1}
    assert theirs.bodies() == ours.bodies()
    assert workspace.sync() == {}

    ours.call("PATCH", "/issues/3", body="edited")
    ours.call("POST", "/issues/4/comments", body="moves the update time, and nothing that is mapped")
    assert workspace.sync() == {"updated": 1}
    ours.call("DELETE", "/issues/5")
    assert workspace.sync("--full") == {"deleted": 1}
    assert theirs.bodies() == ours.bodies()


def test_by_webhook(workspace, repositories):
    ours, theirs = repositories
    ours.call("POST", "/issues", title="By scan")
    workspace.up()
    eventually(workspace.links)
    hook = {"url": f"http://127.0.0.1:{workspace.port}/hooks/ours", "content_type": "json", "secret": workspace.secret}
    ours.call("POST", "/hooks", type="gitea", active=True, events=["issues"], config=hook)

    ours.call("POST", "/issues", title="By event", body="first")
    eventually(lambda: ("By event", "first") in theirs.bodies())
    ours.call("PATCH", "/issues/2", title="Renamed", body="second")  # two events, the first with the old body
    eventually(lambda: theirs.bodies() == ours.bodies())
    ours.call("DELETE", "/issues/2")
    eventually(lambda: theirs.bodies() == [("By scan", "")])
