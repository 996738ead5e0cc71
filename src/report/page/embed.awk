# Turns page.html, with the style sheet and scripts that it names from `folder`, into the C arrays
# that page_source.h declares.

function quote(line,    i, c, quoted) {
    quoted = ""
    for (i = 1; i <= length(line); i++) {
        c = substr(line, i, 1)
        # Two question marks could start a trigraph.
        quoted = quoted (c == "\\" || c == "\"" || c == "?" ? "\\" : "") c
    }
    print "    \"" quoted "\\n\","
}

function inline(tag, name,    path, line, status) {
    path = folder "/" name
    quote("<" tag ">")
    while ((status = (getline line < path)) > 0)
        quote(line)
    if (status < 0) {
        print "cannot read " path > "/dev/stderr"
        exit 1
    }
    quote("</" tag ">")
}

BEGIN {
    FS = "\""
    print "#include \"report/page_source.h\"\n\nconst char *const hd_page_head[] = {"
}
/^<link rel="stylesheet" href=/ { inline("style", $4); next }
/^<script src=/ { inline("script", $2); next }
/^<!-- data -->/ { print "    NULL};\n\nconst char *const hd_page_tail[] = {"; next }
{ quote($0) }
END { print "    NULL};" }
