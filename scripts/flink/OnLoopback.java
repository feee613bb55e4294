import java.lang.reflect.Field;
import java.net.InetAddress;
import java.util.Arrays;

/**
 * Runs another main class with "any address" meaning loopback. Beam's Java servers have no
 * authentication, and listen on every interface whatever host they are given.
 */
public class OnLoopback {
  public static void main(String[] args) throws Exception {
    Field provider = InetAddress.class.getDeclaredField("impl");
    provider.setAccessible(true);
    Field any = provider.get(null).getClass().getDeclaredField("anyLocalAddress");
    any.setAccessible(true);
    any.set(provider.get(null), InetAddress.getLoopbackAddress());

    Object rest = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
  }
}
