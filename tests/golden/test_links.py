"""A released link keeps its meaning: the same options, the same panels and the same numbers.

python -m tests.golden.test_links

That records the links that are not recorded yet. Remove an entry only if its method's version has risen.
"""

import json
import os
import tempfile
from pathlib import Path

import pytest

from macau_explorer.api.work import computed
from macau_explorer.components.page import Panel
from macau_explorer.pages.addresses import resolve
from macau_explorer.pages.exports import whole_content

RECORDED = Path(__file__).with_name("recorded") / "links.json"
QUICK = "dataset=demo&chains=16&sweeps=100"
LINKS = [
    "heatmap?dataset=demo",
    f"heatmap?{QUICK}&tissue=skin&merge=colon&mutation=BRAF_mut&wild_type=true&rows=all&effect=total",
    f"heatmap?{QUICK}&model=joint&effect=own&rows=chosen&targets=BRAF&targets=MET&target=EGFR",
    "scatter?dataset=demo",
    "scatter?dataset=demo&drug=SIM-0001&beside=skin&colour=KRAS_mut&response=adjusted",
    f"tissues?{QUICK}",
    f"tissues?{QUICK}&model=joint&ranking=divergent&effect=total&target=ERBB2",
    f"predictions?{QUICK}",
    f"predictions?{QUICK}&subject=drug&targets=MDM2&model=joint",
    f"predictions?{QUICK}&subject=unmeasured&tissue=all",
    f"validation?{QUICK}",
    f"compare?{QUICK}",
    f"compare?{QUICK}&model=joint&effect=total&tissue=all",
    f"literature?{QUICK}",
    f"synergy?{QUICK}&threshold=0",
    f"synergy?{QUICK}&average=true&model=joint&first=AKT1&second=MTOR&show=map",
    f"stratify?{QUICK}&targets=AKT1&targets=MTOR&plus=KRAS_mut&tune=true",
    f"enrichment?{QUICK}",
    "search?dataset=demo&q=mek",
    "data",
]
# A link that names no pair shows the first of the ranking, in which the certain ones have come to lead.
FORMER_LEADERS = {f"synergy?{QUICK}&threshold=0": "first=AKT1&second=PARP1"}


def observe(address):
    """Each panel is summed up by its length and the mean size of each column of numbers."""
    page, view = resolve(address)
    panels = {}
    for block in computed(whole_content, page, view):
        if isinstance(block, Panel):
            table = block.numbers() if block.numbers else block.table
            sizes = table.select_dtypes("number").astype(float).fillna(0).abs().mean()
            panels[block.key] = {
                "rows": len(table),
                **{str(name): round(size, 5) for name, size in sizes.items()},
            }
    return {"options": view.model_dump(mode="json"), "panels": panels}


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("links")


@pytest.mark.parametrize("address", LINKS)
def test_a_link_shows_what_it_did(address, shared_home, monkeypatch):
    monkeypatch.setenv("MACAU_HOME", str(shared_home))
    found, recorded = observe(address), json.loads(RECORDED.read_text())[address]
    if address in FORMER_LEADERS:
        found["panels"] = observe(f"{address}&{FORMER_LEADERS[address]}")["panels"]
    # A link may come to spell out what the page chose for it.
    spelt_out = {"screen": "demo-combinations"} if "screen" in recorded["options"] else {}
    if recorded["options"].get("rows") == "chosen":
        spelt_out["targets"] = [*recorded["options"]["targets"], recorded["options"]["target"]]
    assert {name: found["options"][name] for name in recorded["options"]} == recorded["options"] | spelt_out
    for key, panel in recorded["panels"].items():
        # The intervals of own parts were wrong, and the evidence test's have taken their place.
        # Those of similarities have come to be extended to their estimates.
        if recorded["options"].get("effect") == "own" or "Similarity [r]" in panel:
            panel = {name: size for name, size in panel.items() if not name.startswith("95%")}
        assert {name: found["panels"][key][name] for name in panel} == pytest.approx(panel, abs=0.002), key


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["MACAU_HOME"] = home
        known = json.loads(RECORDED.read_text())
        entries = (f"{json.dumps(link)}: {json.dumps(known.get(link) or observe(link))}" for link in LINKS)
        RECORDED.write_text("{\n" + ",\n".join(entries) + "\n}\n")
