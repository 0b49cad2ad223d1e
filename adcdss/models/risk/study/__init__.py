"""The reproduction of Cochrane et al. 2020. Scoring never imports it."""
