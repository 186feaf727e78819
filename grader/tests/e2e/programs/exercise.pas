{$mode objfpc}
uses sysutils, math;
var
  line, mode: string;
  mib, i: longint;
  notes: text;
  block: array of byte;
  live: array of array of byte;
begin
  readln(line);
  mode := copy(line, 1, pos(' ', line) - 1);
  mib := strtoint(copy(line, pos(' ', line) + 1, 9));
  if mode = 'crash' then writeln(1 div mib);
  if mode = 'library' then begin
    randomize;
    assign(notes, gettempfilename);
    rewrite(notes);
    writeln(notes, datetimetostr(now), max(random(9), 1));
    close(notes);
  end;
  if mode = 'array' then begin
    setlength(block, mib shl 20);
    fillchar(block[0], mib shl 20, 1);
  end;
  if mode = 'objects' then begin
    setlength(live, mib shl 10);
    for i := 0 to 3 * length(live) - 1 do begin
      live[i mod length(live)] := nil;
      setlength(live[i mod length(live)], 960);
    end;
  end;
  writeln('ok');
end.
