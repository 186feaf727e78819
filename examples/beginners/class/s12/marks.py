def average(marks):
    if len(marks) == 0:
        raise ValueError("no marks")
    return sum(marks) / len(marks)

def passed(marks):
    for m in marks:
        if m < 50:
            marks.remove(m)
    return marks
