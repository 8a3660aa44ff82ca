"""Small screens cut from the demo, as a lab would have imported them."""

from macau_explorer.engine.data import simulation
from macau_explorer.engine.data.dataset import TARGETS
from tests.lab import stored

DEMO = simulation.study("demo").dataset
LINES = DEMO.response.columns[::7]
# The simulated atlas lacks these compounds. Each has one target.
NEW_DRUGS = DEMO.response.index[30:60]
MDM2_DRUG = NEW_DRUGS[DEMO.targets.loc[NEW_DRUGS, "MDM2"] > 0][0]


def cut(drugs=NEW_DRUGS, lines=LINES, *, name="mine", response=None, annotated=True, own_lines=()):
    """Store it, and return its name. `own_lines` get names that no reference has."""
    drugs, renamed = list(drugs), {line: f"ours-{number}" for number, line in enumerate(own_lines)}
    targets = DEMO.targets.loc[drugs]
    return stored(
        DEMO,
        name,
        title=name,
        response=(DEMO.response.loc[drugs, lines] if response is None else response).rename(columns=renamed),
        drugs=DEMO.drugs.loc[drugs],
        lines=DEMO.lines.loc[lines].rename(index=renamed).replace({"name": renamed}),
        drug_features={TARGETS: targets.loc[:, targets.any()] if annotated else targets.iloc[:, :0]},
        line_features={
            kind: table.loc[lines].rename(index=renamed) for kind, table in DEMO.line_features.items()
        },
        simulated=True,
    )
