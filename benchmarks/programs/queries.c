/* Fills a table in SQLite, and queries it. Nearly all the time goes to the library. */
#include <sqlite3.h>
#include <stdio.h>

static int print_row(void *unused, int count, char **cells, char **names) {
  for (int i = 0; i < count; i++) printf("%s=%s\n", names[i], cells[i]);
  return 0;
}

int main(void) {
  sqlite3 *database;
  if (sqlite3_open(":memory:", &database)) return 1;
  return sqlite3_exec(
      database,
      "pragma temp_store = memory; create table t(id integer primary key, name text, size int);"
      "with recursive n(i) as (select 1 union all select i + 1 from n where i < 6000)"
      "insert into t select i, printf('%x-%d', i * 7919 % 100003, i % 13), i % 977 from n;"
      "create index by_name on t(name);"
      "update t set size = size + length(upper(name)) where name like '%a%';"
      "select count(distinct name), sum(size) from t;"
      "select size, json_group_array(name) from t group by 1 order by count(*) desc, 1 limit 1;"
      "select count(*) from t a join t b on a.size = b.id where a.name < b.name",
      print_row, NULL, NULL);
}
