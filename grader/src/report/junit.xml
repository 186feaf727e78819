<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="{{ self::printable(name) }}" {{ self::totals(suites)|safe }}>
{%- for suite in suites %}
    <testsuite name="{{ self::printable(suite.name) }}" {{ suite.totals()|safe }}>
        <properties>
        {%- for (name, value) in suite.properties %}
            <property name="{{ name }}" value="{{ self::printable(value) }}"/>
        {%- endfor %}
        </properties>
    {%- for case in suite.cases %}
        <testcase name="{{ self::printable(case.name) }}" classname="{{ self::printable(suite.name) }}"
        {%- if let Some(seconds) = case.seconds %} time="{{ "{:.3}"|format(seconds) }}"{% endif %}
        {%- if case.status == JunitStatus::Passed %}/>{% else %}>
            <{{ case.status }} message="{{ self::printable(case.headline) }}" type="{{ case.kind }}">{{ self::printable_lines(case.text) }}</{{ case.status }}>
        </testcase>
        {%- endif %}
    {%- endfor %}
    </testsuite>
{%- endfor %}
</testsuites>

