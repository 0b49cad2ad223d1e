"""Steps that check no role. Only services import them."""
