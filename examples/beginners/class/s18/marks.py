def average(marks):
    if not marks:
        raise ValueError
    i = 0
    total = 0
    while i < len(marks):
        total += marks[i]
    return total / len(marks)

def passed(marks):
    result = []
    for m in marks:
        if m >= 50:
            result.append(m)
    return result
