"""The kernel ridge: predictions from how alike lines are, and how alike drugs are. It has no heatmap.

model.py       responses for new lines, new drugs and unmeasured entries, with their spread
task.py        learning it once from a data set, and reading it back
regression.py  ridge regression on a sum of kernels, whose weights are learnt
kernels.py     the ways in which two lines, or two drugs, can be alike
markers.py     the few strong effects of single mutations and subtypes, which a kernel spreads too thin
completion.py  unmeasured entries, from the line's responses to other drugs
"""
