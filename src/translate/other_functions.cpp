#include "base/error.h"
#include "translate/function.h"

// What tells about the session or the server, and the families that Spark lacks.
namespace galley::translate {
namespace {

Value type_name(Call& call) {
  const Type& type = call[0].type;
  call.context.need(type, "typeof()");
  if (type.is_complex()) call.context.reject(formatted("there is no function typeof({})", name_of(type)));
  return literal(name_of(type.is(Kind::null) ? Type(Kind::boolean) : type));
}

Value user(Call& call) {
  if (call.context.target.is_3_1())
    call.refuse("Spark 3.1 does not tell the user's name", "pass the name in as a variable");
  return call.spark("current_user()").never_null();
}

Value misplaced_unnest(Call& call) {
  call.context.reject("unnest() takes one ARRAY, and stands in a select list or in FROM");
}

constexpr Function other_family[] = {
    {"typeof", "(ANY) -> STRING", type_name, "A constant.", Function::Use::scalar},
    {"uuid", "() -> STRING", [](Call& call) { return call.spark("uuid()").never_null().ascii(); }, "The same."},
    {"current_database current_catalog", "() -> STRING",
     [](Call& call) { return call.spark("current_database()").never_null().ascii(); }, "`current_database`."},
    {"user session_user effective_user current_user logged_in_user", "() -> STRING", user,
     "`current_user`, which Spark 3.1 lacks."},
    {"unnest", "(ANY) -> ANY", misplaced_unnest, "A LATERAL VIEW, in which several arrays advance together.",
     Function::Use::scalar},
    {"current_session current_sid", {}, {}, "Spark has no name for a connection; pass a name in as a variable"},
    {"version", {}, {}, "it describes Impala's build; call Spark's version() if that of Spark will do"},
    {"pid coordinator", {}, {}, "it tells about Impala's server; leave it out, or pass a value in as a variable"},
    {"sleep", {}, {}, "Spark's SQL cannot wait; write TRUE, and wait in the program that runs the script"},
    {"ai_generate_text ai_generate_text_default",
     {},
     {},
     "Spark's SQL cannot call a language model; call the service from a user-defined function"},
    {"ds_hll_estimate ds_hll_estimate_bounds_as_string ds_hll_union_f ds_hll_stringify ds_cpc_estimate "
     "ds_cpc_stringify ds_cpc_union_f ds_theta_estimate ds_theta_exclude ds_theta_union_f ds_theta_intersect_f "
     "ds_kll_quantile ds_kll_n ds_kll_rank ds_kll_quantiles_as_string ds_kll_pmf_as_string ds_kll_cdf_as_string "
     "ds_kll_stringify",
     {},
     {},
     "Spark cannot read Impala's sketches; compute the figure from the rows, with approx_count_distinct or "
     "approx_percentile"},
    {"st_area st_asbinary st_asgeojson st_asjson st_asshape st_astext st_bin st_binenvelope st_boundary st_buffer "
     "st_centroid st_contains st_convexhull st_coorddim st_crosses st_difference st_dimension st_disjoint "
     "st_distance st_endpoint st_envelope st_envintersects st_equals st_exteriorring st_geodesiclengthwgs84 "
     "st_geomcollection st_geometryn st_geometrytype st_geomfromgeojson st_geomfromjson st_geomfromshape "
     "st_geomfromtext st_geomfromwkb st_interiorringn st_intersection st_intersects st_is3d st_isclosed st_isempty"
     " st_ismeasured st_isring st_issimple st_length st_linefromwkb st_linestring st_m st_maxm st_maxx st_maxy "
     "st_maxz st_minm st_minx st_miny st_minz st_mlinefromwkb st_mpointfromwkb st_mpolyfromwkb st_multilinestring "
     "st_multipoint st_multipolygon st_numgeometries st_numinteriorring st_numpoints st_overlaps st_point "
     "st_pointfromwkb st_pointn st_pointz st_polyfromwkb st_polygon st_relate st_setsrid st_srid st_startpoint "
     "st_symmetricdiff st_touches st_union st_within st_x st_y st_z",
     {},
     {},
     "Spark has no such geometry functions; register Hive's ESRI functions, or port the query to Apache Sedona"},
};

}  // namespace

std::span<const Function> other_functions() { return other_family; }

}  // namespace galley::translate
