"""The judges: a file for each family of pgmpy's calls, each of which is found by itself.

To audit one more call, write a function under `coverage.judges` in its family's file::

    @judges("base", "DAG", "get_ancestors")
    def ancestors(call, answer):
        '''What the answer is held against, for the manual's table.'''
        yield equal("the ancestors", answer, right)

It gets the `Call` as it stood before pgmpy ran, and a copy of the answer. It yields a `Comparison`
for each part of the answer, and raises `NotCovered` where it has no definition to go by.
A file's `INSTEAD` is the advice for a disagreement that matches no known fault.
"""
