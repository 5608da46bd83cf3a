"""Why a row gets its answer."""
