from statistics import mean

def average(marks):
    return mean(marks)

def passed(marks):
    return [m for m in marks if m >= 50]
