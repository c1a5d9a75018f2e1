from html.parser import HTMLParser
from pathlib import Path

from pm_episodes.evaluation import report
from support.data import CORPUS

SAMPLE = CORPUS / "episodes/close-the-duplicate.toml"
POLICY = """
def play(agent):
    agent.call("comment", {"id": "signin", "text": "<script>alert(1)</script>"})
    agent.step({"action": "<img src=x>"})
    agent.step([])
    if agent.trial == 2:
        raise ValueError("<iframe>")
    if agent.trial == 1:
        agent.call("close", {"id": "signin", "reason": "Repeats login", "cancel": True})
"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.ids, self.text = set(), set(), set(), ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links |= {value for name, value in attrs if name in ("href", "src")}
        self.ids |= {f"#{value}" for name, value in attrs if name == "id"}

    def handle_data(self, data):
        self.text += data


def test_the_page_shows_steps_and_evidence_as_text_and_loads_nothing(pm, monkeypatch):
    Path("mine.py").write_text(POLICY)
    command = ("eval", SAMPLE, "--policy", "mine:play", "--trials", 3, "--out", "out", "--jobs", 1)

    pm(*command, "--html", "all.html")
    monkeypatch.setattr(report, "MOST_EPISODES", 1)
    pm(*command, "--html", "worst.html")

    page, worst = Page("all.html"), Page("worst.html")
    assert page.tags.isdisjoint({"script", "img", "iframe"})
    assert page.links == {"data:,", *page.ids}
    assert len(page.ids) == 3
    for shown in ("<script>alert(1)", "<img src=x>", "forbidden_action", "#/items/signin/status"):
        assert shown in page.text
    assert "33.3%" in page.text
    assert len(worst.ids) == 1
    assert "<iframe>" in worst.text
