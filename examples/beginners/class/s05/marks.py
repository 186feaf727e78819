def average(marks):
    if len(marks) == 0:
        raise ValueError("no marks")
    return sum(marks) // len(marks)

def passed(marks):
    result = []
    for m in marks:
        if m >= 50:
            result.append(m)
    return result
