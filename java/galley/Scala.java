package galley;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.spark.FutureAction;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import scala.Function0;
import scala.Function1;
import scala.Function2;
import scala.collection.Iterator;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.Nil$;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;
import scala.runtime.AbstractFunction0;
import scala.runtime.AbstractFunction2;
import scala.runtime.BoxedUnit;

/** One jar serves Scala 2.12 and 2.13, in which Seq names different types. So no call here or elsewhere names one. */
final class Scala {
  private static final Method SUBMIT_JOB = methodOf(SparkContext.class, "submitJob");
  private static final Method DEPENDENCIES = methodOf(RDD.class, "dependencies");

  private Scala() {}

  static <T> ClassTag<T> tag(Class<?> type) {
    return ClassTag$.MODULE$.apply(type);
  }

  /** It is a Seq in both. */
  @SuppressWarnings("unchecked")
  static <T> Seq<T> seq(List<? extends T> items) {
    scala.collection.immutable.List<T> list = (scala.collection.immutable.List<T>) (Object) Nil$.MODULE$;
    for (int at = items.size() - 1; at >= 0; --at) list = new $colon$colon<>(items.get(at), list);
    return list;
  }

  static Object firstDependencyOf(RDD<?> rdd) {
    return ((scala.collection.Iterable<?>) call(DEPENDENCIES, rdd)).iterator().next();
  }

  /** `take` gets each result with its place in `partitions`. */
  static <T, R> FutureAction<?> submit(RDD<T> rdd, Function1<Iterator<T>, R> work, List<Integer> partitions,
      BiConsumer<Integer, R> take) {
    Function2<Integer, R, BoxedUnit> handler = new AbstractFunction2<>() {
      @Override
      public BoxedUnit apply(Integer place, R result) {
        take.accept(place, result);
        return BoxedUnit.UNIT;
      }
    };
    Function0<Object> nothing = new AbstractFunction0<>() {
      @Override
      public Object apply() {
        return BoxedUnit.UNIT;
      }
    };
    return (FutureAction<?>) call(SUBMIT_JOB, rdd.context(), rdd, work, seq(partitions), handler, nothing);
  }

  private static Method methodOf(Class<?> type, String name) {
    return Arrays.stream(type.getMethods()).filter(method -> method.getName().equals(name)).findAny().orElseThrow();
  }

  private static Object call(Method method, Object target, Object... arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }
}
