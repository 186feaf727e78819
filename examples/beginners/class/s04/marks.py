def average(marks):
    total = 0
    for m in marks:
        total = total + m
    return total / len(marks)

def passed(marks):
    result = []
    for m in marks:
        if m >= 50:
            result.append(m)
    return result
