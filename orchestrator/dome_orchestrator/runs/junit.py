"""A run as JUnit XML: one test for finishing, and one for each expectation."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from dome_orchestrator.files.disk import write_file
from dome_orchestrator.files.markup import legible


def write_junit(summary: dict[str, Any], path: Path) -> None:
    unfinished = "\n".join(summary["failures"]) or f"the run was {summary['status']}"
    cases = {"the run finishes": None if summary["status"] == "finished" else unfinished}
    for verdict in summary["expectations"]:
        name = f"{verdict['key']} = {verdict['limit']:g}"
        cases[name] = None if verdict["met"] else verdict["detail"]
    failures = sum(problem is not None for problem in cases.values())
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name="dome", tests=str(len(cases)), failures=str(failures), errors="0"
    )
    for name, problem in cases.items():
        case = ElementTree.SubElement(suite, "testcase", classname="dome", name=name)
        if problem is not None:
            ElementTree.SubElement(case, "failure", message=problem).text = summary["run"]
    text = ElementTree.tostring(root, "unicode")
    write_file(path, f'<?xml version="1.0" encoding="utf-8"?>\n{legible(text)}', parents=True)
