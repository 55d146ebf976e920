"""The report, opened from its file in the Chromium found on PATH."""

import shutil

import numpy as np
import pytest
from pictured import AWKWARD_LABELS, three_clouds, two_sided, z2
from playwright.sync_api import expect, sync_playwright
from traced import blobs, without_problem

import contsym

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MODEL = "Bokeh.documents[0].get_model_by_name"
FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("these tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a diagram's report, and afterwards checks that it asked for nothing and ran cleanly."""
    page = browser.new_page(viewport={"width": 1300, "height": 850}, offline=True)
    path, requests, errors = tmp_path / "report.html", [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))

    def open_report(diagram):
        page.goto(contsym.report(diagram, path).as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    page.close()
    assert errors == []
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {path.as_uri()}


def click(page, x, y):
    page.evaluate(FRAMES)
    place = page.evaluate(
        f"""([x, y]) => {{
            const view = Bokeh.index.find_one({MODEL}("plot"));
            const box = view.canvas_view.events_el.getBoundingClientRect();
            return [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(y)];
        }}""",
        [x, y],
    )
    page.mouse.click(*place)


def facts(page):
    headings, texts = (page.locator(f"#details {tag}").all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(headings, (text.replace("\u00a0", " ") for text in texts)))


def cells(page):
    fills = page.eval_on_selector_all(".cell", "all => all.map(c => c.getAttribute('fill'))")
    return 1 - np.array([int(fill[4:].split()[0]) for fill in fills]) / 255


def column(page, source, name):
    page.evaluate(FRAMES)
    return page.evaluate(f"{MODEL}({source!r}).data[{name!r}]")


def test_clicks_and_the_filter_on_the_four_blobs(opened):
    diagram = blobs()
    page = opened(diagram)
    best = diagram.best(1.2)
    click(page, best.beta, best.D)
    expect(page.locator("#details h2")).to_have_text(f"Branch {best.branch}")
    shown = facts(page)
    assert (shown["Isotropy"], shown["Index"]) == ("S2×S1×S1", "0")
    assert "transcritical" in shown["Classification"] and "best known" in shown["Optimality"]
    assert float(shown["D (bits)"]) == pytest.approx(diagram.best(float(shown["β"])).D, abs=2e-4)
    stored = float(page.locator("#details > div").text_content().split("β = ")[1].rstrip(":"))
    assert cells(page) == pytest.approx(diagram.best(stored).q.ravel(), abs=0.003)

    point = next(p for p in diagram.points if abs(p.beta - 1.3093913) < 1e-6)
    click(page, point.beta, point.D)
    expect(page.locator("#details h2")).to_have_text(f"Point {point.id}: symmetry breaking")
    shown = facts(page)
    assert shown["Isotropy"] == "S2×S2" and "β″(0) = 0.054571" in shown["Classification"]
    assert "supercritical pitchfork" in shown["Classification"]
    assert cells(page) == pytest.approx(point.solution.q.ravel(), abs=0.003)

    assert len(column(page, "points", "x")) == 35
    page.click("#none")
    page.get_by_label("S2×S2").check()
    assert len(set(column(page, "saddle", "colour"))) == 1 and column(page, "best", "xs") == []
    assert len(column(page, "points", "x")) == 6
    page.click("#all")
    page.check("#stable")
    assert column(page, "saddle", "xs") == [] != column(page, "best", "xs")


def test_a_click_straight_after_another_counts(opened):
    page = opened(z2())
    click(page, -0.5, 0.0)
    page.evaluate("Bokeh.require('core/ui_gestures').UIGestures.doubletap_threshold = 1e9")
    click(page, -0.25, 0.5**0.5)
    expect(page.locator("#details h2")).to_contain_text("fold")


def test_a_vector_field_is_resampled_under_zoom(opened):
    page = opened(z2())
    page.evaluate(f"{MODEL}('plot').x_range.setv({{start: -0.2502, end: -0.248}})")
    page.evaluate(f"{MODEL}('plot').y_range.setv({{start: 0.67, end: 0.74}})")
    (beta,), (x,) = (map(np.array, column(page, "stable", name)) for name in ("xs", "ys"))
    near = x < 0.74
    assert near.sum() > 8 and beta[near] == pytest.approx((x**4 - x**2)[near], abs=4e-6)
    click(page, -0.25, 0.5**0.5)
    expect(page.locator("#details figcaption")).to_contain_text("0.70711")


def test_labels_stay_text(opened, labelled):
    page = opened(labelled)
    page.select_option("#points", index=1)
    page.select_option("#y", label="$$x_$$ <i>")
    assert page.locator("#details svg text").all_text_contents()[2:] == AWKWARD_LABELS
    assert page.title() == page.locator("h1").text_content() == f"{labelled.problem.name}, N = 2"
    assert page.evaluate(f"{MODEL}('y label').text") == "$$x_$$ <i>"
    assert page.evaluate("window.ran") is None and page.locator("b, i").count() == 0


def test_points_and_centroids_without_the_plugin(opened, tmp_path):
    page = opened(without_problem(three_clouds(), tmp_path))
    click(page, 0.8, three_clouds().best(0.8).D)
    expect(page.locator(".centroid")).to_have_count(3)
    assert page.locator(".dot").count() == 60
    assert "opened without its problem" in facts(page)["Classification"]


def test_both_sides_of_a_joint_quantization(opened):
    page = opened(two_sided())
    click(page, 11.0, two_sided().best(11.0).D)
    expect(page.locator("#details figure")).to_have_count(2)
    assert len(cells(page)) == 2 * 3 + 2 * 4


def test_the_report_of_207_branches_is_small(tmp_path):
    assert contsym.report(blobs(classes=6), tmp_path / "a.html").stat().st_size < 3e6
