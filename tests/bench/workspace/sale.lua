-- sale.yaml as a script.
local statuses = { paid = "complete", pending = "open", refunded = "cancelled" }

local function address(from)
    return { street = from.address1, city = from.city, zip = from.zip, country = from.country_code }
end

local function line(item)
    local price = tonumber(item.price)
    return { sku = item.sku, title = item.title, qty = item.quantity, price = price, total = price * item.quantity }
end

return function(order)
    local customer = order.customer
    return {
        externalId = tostring(order.id),
        number = tostring(order.order_number),
        status = statuses[order.financial_status] or "review",
        currency = order.currency,
        placedAt = order.created_at,
        note = order.note or "",
        total = tonumber(order.total_price),
        customer = { email = assert(customer.email), name = customer.first_name .. " " .. customer.last_name },
        billTo = address(order.billing_address),
        shipTo = address(order.shipping_address),
        lines = map(order.line_items, line),
        lineCount = #order.line_items,
    }
end
