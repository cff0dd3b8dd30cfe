import html
import json
import os
import pickle
import re
import shutil
import subprocess

import networkx as nx
import pytest

import cayley
import solvers
from cayley import Task, gallery

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=900,800"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
MARKUP = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=document.title='run'>",
]
DRIVER = """<script>
const report = {};
function mouse(type, [x, y], target = main) {
  const box = main.getBoundingClientRect();
  const where = { clientX: box.left + x, clientY: box.top + y, bubbles: true, view: window };
  const Kind = type === "wheel" ? WheelEvent : MouseEvent;
  target.dispatchEvent(new Kind(type, { ...where, deltaY: -500 }));
}
function drag() {
  mouse("mousedown", [20, 20]);
  mouse("mousemove", [120, 50], window);
  mouse("mouseup", [120, 50], window);
}
STEPS
report.title = document.title;
report.images = document.images.length;
document.body.textContent = JSON.stringify(report);
</script></body>"""
in_browser = pytest.mark.skipif(not BROWSER, reason="needs Chromium")


def driven(page, steps, folder):
    """Open the page from a file, act as a reader would, and return what `steps` reported."""
    path = folder / "page.html"
    path.write_text(page.html.replace("</body>", DRIVER.replace("STEPS", steps)), "utf-8")
    command = [
        BROWSER,
        *FLAGS,
        f"--user-data-dir={folder / 'profile'}",
        "--dump-dom",
        path.as_uri(),
    ]
    dumped = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    return json.loads(html.unescape(re.search(r"<body[^>]*>(\{.*\})", dumped)[1]))


def test_the_page_needs_nothing_else_and_shows_in_a_notebook(tmp_path):
    graph = gallery.random_walk().expand()
    cayley.draw(graph, path=tmp_path / "walk.html")
    page = pickle.loads(pickle.dumps(cayley.interactive(graph)))
    assert (tmp_path / "walk.html").read_text("utf-8") == page.html
    assert not re.search(r"<(script|link|img)[^>]* (src|href)=", page.html)
    assert html.unescape(re.search('srcdoc="([^"]*)"', page._repr_html_())[1]) == page.html


@in_browser
def test_pointing_clicking_and_moving(tmp_path):
    names = {MARKUP[0]: "a^2", MARKUP[1]: "e"}
    actions = {"<b>on</b>": "a", "back": "a^-1"}
    graph = Task("<a | a^7>", names=names, actions=actions, terminal="e", step_reward=-1).expand()
    page = cayley.interactive(graph, solvers.solve(graph), title="<i>seven</i>")
    steps = f"""
        const vertex = {graph.vertex("a^2")};
        mouse("mousemove", pixelOf(vertex));
        report.tip = [...tip.querySelectorAll("div, td")].map((each) => each.textContent);
        mouse("click", pixelOf(vertex));
        report.route = routeText.textContent;
        const before = pixelOf(vertex);
        drag();
        report.moved = pixelOf(vertex).map((x, axis) => Math.round(x - before[axis]));
        mouse("wheel", [100, 100]);
        report.zoom = zoom.k;
    """
    assert driven(page, steps, tmp_path) == {
        "tip": [MARKUP[0], "value −2", "<b>on</b>", "−4", "back", "−2"],
        "route": f"{MARKUP[0]} to {MARKUP[1]} in 2 moves: back, back",
        "moved": [100, 30],
        "zoom": 2,
        "title": "<i>seven</i>",
        "images": 0,
    }


@in_browser
@pytest.mark.slow
def test_a_drag_turns_a_solid(tmp_path):
    steps = """
        const before = [...shapes.behind];
        drag();
        shapes = null;
        draw();
        report.changed = shapes.behind.filter((hidden, vertex) => hidden !== before[vertex]).length;
        report.zoom = [zoom.k, zoom.x, zoom.y];
    """
    report = driven(cayley.interactive(Task("A5").expand(), layout="solid"), steps, tmp_path)
    assert report["changed"] > 5 and report["zoom"] == [1, 0, 0]


@in_browser
@pytest.mark.slow
def test_five_thousand_vertices_are_not_redrawn_during_a_gesture(tmp_path):
    graph = Task("<a, b | a^2, b^3, (ab)^7>").expand(25)
    steps = """
        mouse("click", pixelOf(40));
        report.moves = route.length - 1;
        drag();
        report.moved = [picture.style.transform, frame];
    """
    report = driven(cayley.interactive(graph), steps, tmp_path)
    assert len(graph) > 5000
    assert report["moves"] == nx.shortest_path_length(graph, 0, 40)
    assert report["moved"] == ["translate(100px, 30px) scale(1)", None]
