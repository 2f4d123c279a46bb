"""Any text can go into XML, SVG and HTML."""

from xml.etree import ElementTree

from dome_orchestrator.report import figures
from dome_orchestrator.report.page import Picture, Table, write_page
from dome_orchestrator.runs.junit import write_junit

TEXT = "é<\x00\x1b[31m\x0c\uffff\udcff"
SHOWN = r"é<\x00\x1b[31m\x0c\uffff\udcff"


def test_junit_is_well_formed(tmp_path):
    summary = {"failures": [TEXT], "status": "failed", "expectations": [], "run": TEXT}
    write_junit(summary, tmp_path / "junit.xml")
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    assert failure.get("message") == failure.text == SHOWN


def test_pages_and_figures_are_well_formed(tmp_path):
    drawn = {
        "box": figures.box_plot({TEXT: [1, 2]}, TEXT, title=TEXT),
        "lines": figures.lines([figures.Series(TEXT, [0, 1], [0, 1])], "x", "y"),
        "map": figures.heat_map([[1]], [TEXT], [TEXT], "x", "y", TEXT),
        "polar": figures.polar([TEXT, "b", "c"], {"one": [1, 2, 3]}),
    }
    blocks = [TEXT, Table([TEXT], [[TEXT]]), *(Picture(*item, TEXT) for item in drawn.items())]
    page = write_page(tmp_path / "page.html", TEXT, TEXT, blocks).read_text()
    assert page.replace("\n", "").replace("\u00a0", "").isprintable()
    for name in drawn:
        assert SHOWN in ElementTree.parse(tmp_path / "figures" / f"{name}.svg").getroot().itertext()
