"""The models that count values: NCC, TAN, TANC, LNCC and the pooled scorecard."""
