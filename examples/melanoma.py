"""From a biomarker in melanoma to the lines to test a combination in, and the same on tables of your own.

python examples/melanoma.py
"""

import macau_explorer as mx

# Which pathway goes with sensitivity to BRAF inhibitors? A positive weight means sensitive.
weights = mx.fit("gdsc", tissue="skin")
print(weights.query("target == 'BRAF'").nlargest(3, "weight"))

# The page's own figure. In a notebook, leave out `write_html`.
mx.figure("heatmap", dataset="gdsc", tissue="skin", target="BRAF", pathway="MAPK").write_html("skin.html")

# Which lines should a combination be tested in first?
lines = mx.stratify("gdsc", tissue="skin", target=["BRAF", "IGF1R"], mechanism=1)
print(lines.head())

# Tables in memory need no name, and are not stored. These stand in for a lab's: every second drug of GDSC.
gdsc = mx.load("gdsc")
ours = mx.import_screen(response=gdsc.response[::2], targets=gdsc.targets[::2], measure="ln_ic50_um")
both = mx.fit(ours, tissue="skin").merge(weights, on=["target", "pathway"])
print(
    f"Half of the drugs give weights that correlate {both.weight_x.corr(both.weight_y):.2f} with all of them."
)
