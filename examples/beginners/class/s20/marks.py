def average(marks):
    if len(marks) == 0:
        raise ValueError("no marks")
    return round(sum(marks) / len(marks), 2)

def passed(marks):
    result = []
    for m in marks:
        if m >= 50:
            result.append(m)
    return result
