def average(marks):
    if marks == []:
        return "ValueError"
    return sum(marks) / len(marks)

def passed(marks):
    result = []
    for m in marks:
        if m >= 50:
            result.append(m)
    return result
