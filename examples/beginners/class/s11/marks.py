def average(marks):
    if len(marks) == 0:
        raise ValueError("no marks")
    return sum(marks) / len(marks)

print(average([50, 100]))
print(average([]))

def passed(marks):
    result = []
    for m in marks:
        if m >= 50:
            result.append(m)
    return result

print(passed([50, 10]))
