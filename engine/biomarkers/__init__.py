"""Which pathway goes with sensitivity to drugs against which target, and in which tissues?"""
