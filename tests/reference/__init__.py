"""The fits that are compared with Weka's J48 and R's C50, rpart and partykit, and their answers."""
