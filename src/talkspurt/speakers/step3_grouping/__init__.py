"""Step 3: find which pieces share a talker, and so who is there.

`features` is what the grouping network sees and `verdicts` what it says. `clusters` makes groups of that, `groups`
chooses those that are talkers, and `talkers` does so for each section of a recording and links the sections.
"""
