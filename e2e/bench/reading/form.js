/** A checkout page as a server would render it, partly filled in. */
export const FORM = `<!doctype html>
<html lang="en">
<title>Checkout</title>
<header>
  <nav aria-label="Shop">
    <a href="/">Home</a>
    <a href="/basket">Basket (2)</a>
    <a href="/account">Your account</a>
  </nav>
</header>
<main>
  <h1>Checkout</h1>
  <p>Fields marked * are required.</p>
  <form method="post" action="/orders">
    <input type="hidden" name="basket" value="b-20931">
    <fieldset>
      <legend>Contact</legend>
      <div class="field">
        <label for="name">Full name *</label>
        <input id="name" name="name" autocomplete="name" required value="Ada Lovelace">
      </div>
      <div class="field">
        <label for="email">Email *</label>
        <input id="email" name="email" type="email" required value="ada@example.com" aria-describedby="email-help">
        <small id="email-help">We send the receipt to this address.</small>
      </div>
      <div class="field">
        <label for="phone">Phone</label>
        <input id="phone" name="phone" type="tel" placeholder="+49 30 1234567">
      </div>
    </fieldset>
    <fieldset>
      <legend>Address</legend>
      <div class="field">
        <label for="street">Street and number *</label>
        <input id="street" name="street" required value="Unter den Linden 12">
      </div>
      <div class="field">
        <label for="postcode">Postcode *</label>
        <input id="postcode" name="postcode" required value="1011" aria-invalid="true" aria-describedby="postcode-error">
        <p id="postcode-error" role="alert">A German postcode has five digits.</p>
      </div>
      <div class="field">
        <label for="city">City *</label>
        <input id="city" name="city" required value="Berlin">
      </div>
      <div class="field">
        <label for="country">Country</label>
        <select id="country" name="country">
          <option value="40">Austria</option>
          <option value="41">France</option>
          <option value="42" selected>Germany</option>
          <option value="43">Italy</option>
          <option value="44">Netherlands</option>
          <option value="45">Spain</option>
        </select>
      </div>
    </fieldset>
    <fieldset>
      <legend>Delivery</legend>
      <div class="field"><label><input type="radio" name="delivery" value="standard" checked> Standard, 3 to 5 days</label></div>
      <div class="field"><label><input type="radio" name="delivery" value="express"> Express, next day</label></div>
      <div class="field">
        <label for="day">Preferred day</label>
        <input id="day" name="day" type="date" value="2027-03-15">
      </div>
      <div class="field">
        <label for="notes">Notes for the driver</label>
        <textarea id="notes" name="notes">Ring twice, third floor.</textarea>
      </div>
    </fieldset>
    <div class="field"><label><input type="checkbox" name="gift" checked> Wrap it as a gift</label></div>
    <div class="field"><label><input type="checkbox" name="news"> Send me the newsletter</label></div>
    <p>By ordering you accept the <a href="/terms">terms of sale</a>.</p>
    <div class="actions">
      <button type="button">Back</button>
      <button>Place order</button>
    </div>
  </form>
</main>
</html>`
