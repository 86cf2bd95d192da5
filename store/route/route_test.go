package route

import "testing"

func TestVersion1OpensAndSavesAgain(t *testing.T) {
	sample, ok := Last("testdata")
	if !ok || sample.String() != "[router] intent=media (0.98) tier=cheap risky=no" {
		t.Fatalf("got %v, %v", sample, ok)
	}
	dir := t.TempDir()
	if _, ok := Last(dir); ok {
		t.Error("an empty folder has a route")
	}
	if err := Save(dir, sample); err != nil {
		t.Fatal(err)
	}
	if again, _ := Last(dir); again != sample {
		t.Errorf("got %v", again)
	}
}
