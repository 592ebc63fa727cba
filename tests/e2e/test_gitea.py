"""Issues go from one repository of a real Gitea to another."""

import itertools
import random
import shutil
from contextlib import closing

import pytest
import yaml

from harness.gitea import Gitea
from harness.program import ROOT, eventually

pytestmark = pytest.mark.slow
EXAMPLE = ROOT / "examples/gitea"


@pytest.fixture(scope="module")
def gitea():
    with closing(Gitea()) as server:
        yield server


class Repository:
    def __init__(self, gitea, workspace, system):
        self.gitea = gitea
        self.path = "/repos/" + gitea.call("POST", "/user/repos", {"name": f"{workspace.name}-{system}"})["full_name"]
        self.url = f"http://127.0.0.1:{gitea.port}/api/v1{self.path}"
        settings = {"url": self.url, "token": "${GITEA_TOKEN}", "webhook_secret": "${PLANTED_SECRET}"}
        workspace.config["systems"][system] = {"connector": str(EXAMPLE / "connector"), "settings": settings}

    def call(self, method, path, **body):
        return self.gitea.call(method, self.path + path, body or None)

    def attach(self, number, name, content):
        head = f'--edge\r\nContent-Disposition: form-data; name="attachment"; filename="{name}"\r\n\r\n'
        body = head.encode() + content + b"\r\n--edge--\r\n"
        self.gitea.send(
            "POST", f"/api/v1{self.path}/issues/{number}/assets", body, "multipart/form-data; boundary=edge"
        )

    def issues(self):
        pages = (self.call("GET", f"/issues?state=all&limit=50&page={page}") for page in itertools.count(1))
        return [issue for page in itertools.takewhile(bool, pages) for issue in page]

    def bodies(self):
        """Each issue's title and body."""
        return sorted((issue["title"], issue["body"]) for issue in self.issues())

    def contents(self):
        """All that is synced, without any id."""
        return {
            "labels": sorted((each["name"], each["color"]) for each in self.call("GET", "/labels")),
            "milestones": sorted((each["title"], each["state"]) for each in self.call("GET", "/milestones?state=all")),
            **{issue["title"]: self._describe(issue) for issue in self.issues()},
        }

    def _describe(self, issue):
        return {
            "body": issue["body"],
            "state": issue["state"],
            "labels": sorted(label["name"] for label in issue["labels"]),
            "milestone": issue["milestone"] and issue["milestone"]["title"],
            "comments": sorted(each["body"] for each in self.call("GET", f"/issues/{issue['number']}/comments")),
            "attachments": sorted(
                (each["name"], self.gitea.send("GET", f"/attachments/{each['uuid']}")) for each in issue["assets"]
            ),
        }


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


@pytest.fixture
def example(workspace, repositories):
    """The workspace of examples/gitea, under the test's name and on its servers."""
    shutil.copytree(EXAMPLE, workspace.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".syncline"))
    workspace.config |= yaml.safe_load((EXAMPLE / "syncline.yaml").read_text()) | {"name": workspace.name}
    workspace.environment |= {"GITEA_FROM": repositories[0].url, "GITEA_TO": repositories[1].url}
    return repositories


def fill(ours):
    labels = [ours.call("POST", "/labels", name=name, color="#ee0701")["id"] for name in ("bug", "größe", "later")]
    milestones = [ours.call("POST", "/milestones", title=title)["id"] for title in ("1.0", "2.0")]
    ours.call("POST", "/issues", title="Deleted, so that the numbers differ")
    ours.call("DELETE", "/issues/1")
    for number in range(2, 14):
        extras = {"labels": labels[: number % 4], "milestone": [0, *milestones][number % 3], "closed": number % 5 == 0}
        ours.call("POST", "/issues", title=f"Issue {number}", body=f"Body {number}", **extras)
    comments = [ours.call("POST", f"/issues/{2 + index % 3}/comments", body=f"Comment {index}") for index in range(60)]
    ours.attach(2, "notes.txt", b"line\r\n--\r\n")
    ours.attach(2, "größe 1.zip", random.Random(1).randbytes(1_000_000))
    ours.attach(5, "notes.txt", b"other notes")
    return labels, milestones, [comment["id"] for comment in comments]


def test_the_example_copies_a_repository(workspace, gitea, example):
    ours, theirs = example
    labels, milestones, comments = fill(ours)

    workspace.sync()
    assert theirs.contents() == ours.contents()
    assert len(theirs.issues()) == 12

    writes = gitea.write_count()
    assert workspace.sync() == {}
    assert workspace.sync("--full") == {}
    assert gitea.write_count() == writes

    def arrives(write_count):
        before = gitea.write_count()
        workspace.sync()
        assert theirs.contents() == ours.contents()
        assert gitea.write_count() - before == write_count

    ours.call("PATCH", "/issues/2", body="edited", state="closed")
    ours.call("PUT", "/issues/3/labels", labels=[labels[1]])
    ours.call("PUT", "/issues/6/labels", labels=[])
    arrives(3)

    ours.call("PATCH", "/issues/4", milestone=0)
    ours.call("PATCH", "/issues/3", milestone=ours.call("POST", "/milestones", title="3.0")["id"])
    ours.call("PATCH", f"/milestones/{milestones[0]}", title="1.0.1", state="closed")
    arrives(4)

    ours.call("POST", "/issues/4/labels", labels=[ours.call("POST", "/labels", name="new", color="#00aabb")["id"]])
    ours.call("PATCH", f"/labels/{labels[0]}", color="#000000")
    workspace.sync()
    assert theirs.contents() == ours.contents()

    ours.call("PATCH", f"/labels/{labels[2]}", name="someday")
    workspace.sync()
    assert theirs.contents() == ours.contents()

    ours.call("PATCH", f"/issues/comments/{comments[0]}", body="edited")
    ours.call("POST", "/issues/7/comments", body="new")
    ours.attach(7, "new.txt", b"new")
    arrives(3)

    (attachment,) = ours.call("GET", "/issues/5/assets")
    ours.call("PATCH", f"/issues/5/assets/{attachment['id']}", name="renamed.txt")
    ours.call("DELETE", f"/issues/comments/{comments[1]}")
    assert workspace.sync("--full") == {"updated": 1, "deleted": 1}
    assert theirs.contents() == ours.contents()


def test_issues_make_the_labels_and_bring_the_milestones_that_they_need(workspace, example):
    ours, theirs = example
    fill(ours)

    workspace.sync("issues")
    assert theirs.bodies() == ours.bodies()
    assert theirs.contents()["labels"] == [("bug", "cccccc"), ("größe", "cccccc"), ("later", "cccccc")]
    assert theirs.contents()["milestones"] == ours.contents()["milestones"]

    workspace.sync()
    assert theirs.contents() == ours.contents()
