#include "base/error.h"
#include "translate/conversions.h"
#include "translate/time_formats.h"

namespace galley::translate {

Value cast_with_format(Context& context, const Value& value, const Type& type, std::string_view format) {
  if (value.type.is_time())
    return print_time(value, read_time_template(context, format, Direction::printing, value.type));
  Value time = parse_time(context, value, read_time_template(context, format, Direction::parsing, type), type);
  if (type.is(Kind::timestamp) || !time.may_be_null) return time;
  const std::string fault = formatted("is no DATE of the format {}", shown(format));
  if (time.is_null) context.reject(formatted("{} {}", value.text ? shown(*value.text) : "the text", fault));
  Value date = spark(type, "coalesce($1, raise_error(concat($2, $3)))", time, value, " " + fault);
  return value.may_be_null ? spark(type, "CASE WHEN $1 IS NOT NULL THEN $2 END", value, date) : date;
}

}  // namespace galley::translate
