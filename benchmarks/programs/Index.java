import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Builds inverted indexes of generated documents. Usage: java Index DOCUMENTS */
public class Index {
  public static void main(String[] arguments) {
    Map<String, List<Integer>> index = new HashMap<>();
    long state = 1, postings = 0;
    for (int document = 0, count = Integer.parseInt(arguments[0]); document < count; document++) {
      if (document % 500 == 0) index.clear();
      StringBuilder text = new StringBuilder();
      for (int word = 0; word < 40; word++) {
        state = state * 6364136223846793005L + 1442695040888963407L;
        text.append(Long.toString((state >>> 33) % 3000, 36)).append(' ');
      }
      for (String word : text.toString().toUpperCase().split(" ")) {
        index.computeIfAbsent(word, key -> new ArrayList<>()).add(document);
        postings++;
      }
    }
    System.out.println(postings + " " + index.size());
  }
}
