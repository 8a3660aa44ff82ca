"""Learning from a combination screen to predict what it did not measure.

scores.py        the screen as a grid of pairs by lines
descriptions.py  what makes two drugs, or two lines, alike
bases.py         the same for pairs of drugs
model.py         the model and its baselines
held_out.py      predicting parts of the screen from the rest
skill.py         scoring those predictions
intervals.py     intervals, from the errors on what was held out
task.py          all of that as a stored job
forecast.py      its result, as tables
line_choice.py   the lines to test a pair in, by the method that validates best
verdicts.py      how far a ranking can be believed, in words
"""
