import pandas as pd


def match_drugs(vocabulary, names):
    """Match each distinct drug name as an order without a route, in order of name."""
    orders = pd.DataFrame({"name": list(names), "route": None}).drop_duplicates().sort_values("name")
    return vocabulary.match_orders(orders)[["name", "ingredient", "category"]]
