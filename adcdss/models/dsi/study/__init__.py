"""The reproduction of Rhodius-Meester et al. 2018. Scoring never imports it."""
