"""The reproduction of Bucholc et al. 2019. Scoring never imports it."""
