"""Turn an SVG file of Matplotlib's into an element of a page, which takes the page's colours and font."""

import re
from xml.etree import ElementTree

from critique.report.charts.canvas import ACCENT, BAD, INK, PAPER
from critique.report.charts.lettering import writable

_COLOURS = {
    INK: "currentColor",
    PAPER: "var(--chart-paper, Canvas)",
    ACCENT: f"var(--chart-accent, {ACCENT})",
    BAD: f"var(--chart-bad, {BAD})",
}
_PIXELS_A_POINT = 1.85
_ROOT_STYLE = "max-width: 100%; height: auto; overflow: visible; fill: currentColor; stroke-linejoin: round"
_REFERENCE = re.compile(r"(?:(?<=^#)|(?<=^url\(#))[^)]+")


def for_a_page(svg: bytes, id_: str, title: str, description: str) -> str:
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        _simplify(element)
    _drop_file_parts(root)
    _rename(root, id_)
    for place, (tag, text) in enumerate((("title", title), ("desc", description))):
        label = ElementTree.Element(tag, id=f"{id_}-{tag}")
        label.text = writable(text)
        root.insert(place, label)
    *_, width, height = (f"{float(n) * _PIXELS_A_POINT:.0f}" for n in root.attrib["viewBox"].split())
    root.attrib = {
        "class": "chart",
        "role": "img",
        "aria-labelledby": f"{id_}-title",
        "aria-describedby": f"{id_}-desc",
        "viewBox": root.attrib["viewBox"],
        "width": width,
        "height": height,
        "style": _ROOT_STYLE,
    }
    return ElementTree.tostring(root, encoding="unicode")


def _simplify(element: ElementTree.Element) -> None:
    """HTML needs no namespaces, and a page has its own font."""
    element.tag = element.tag.rpartition("}")[2]
    element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
    element.tail = None
    if element.tag != "text":
        element.text = None
    if style := element.get("style"):
        style = re.sub(r"font-family: [^;]*(; |$)", "", style)
        element.set("style", re.sub("#[0-9a-f]{6}", lambda found: _COLOURS[found[0]], style))


def _drop_file_parts(root: ElementTree.Element) -> None:
    """Its style sheet would apply to the whole page, and its background would hide the page's."""
    for path in ("metadata", "defs[style]"):
        for element in root.findall(path):
            root.remove(element)
    figure = root[0]
    figure.remove(figure[0])


def _rename(root: ElementTree.Element, prefix: str) -> None:
    """Every figure has the same ids. Those that are referred to get the prefix, and the others go."""
    names: dict[str, str] = {}

    def renamed(found: re.Match[str]) -> str:
        return names.setdefault(found[0], f"{prefix}-{len(names)}")

    for element in root.iter():
        for attribute in [name for name in element.attrib if name in ("href", "clip-path")]:
            element.set(attribute, _REFERENCE.sub(renamed, element.attrib[attribute]))
    for element in root.iter():
        if (old := element.attrib.pop("id", None)) in names:
            element.set("id", names[old])
