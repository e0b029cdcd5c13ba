"""The oracle decides by execution whether two queries differ.

Its functions run untrusted SQL, so the product calls them only through a `Sandbox`.
"""
