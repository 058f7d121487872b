"""The growth loops, and the ways from a growing tree to a fitted one and back.

It is not called `build`, since pytest and many ignore files skip a folder of that name.
"""
