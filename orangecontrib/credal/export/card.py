def card_html(model): return ""
