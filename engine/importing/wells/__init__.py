"""A screen that is given as wells, and not as one response for each drug and line.

layouts.py    telling such a table, and reading each of its forms as a well to a row
doses.py      doses as people write them, in µM
viability.py  what a well's value is, as a fraction of the vehicle's
responses.py  from the wells to curves, and the matrix of their areas
"""
