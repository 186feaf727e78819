def average(marks):
    if len(marks) == 0:
        raise ValueError("no marks")
    return sum(marks) / len(marks)
